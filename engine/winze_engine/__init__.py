"""The compiler. Its answers are a function of the file texts that it is given, and nothing else."""

from winze_engine.cancelling import (
    cancellable,
    checkpoint,
    milestone,
    with_checkpoints,
    with_pauses,
)
from winze_engine.diagnostics import BadRequest, BaseHasErrors, Diagnostic, Refused
from winze_engine.editing.editor import Editor
from winze_engine.editing.mapping_form import Rejected
from winze_engine.engine import Engine
from winze_engine.merge.three_way import Merged, merge_file
from winze_engine.model.asking.asked import Asked
from winze_engine.plan.differences import CLASSES
from winze_engine.sharing import Shares, sharing
from winze_engine.syntax.documents import (
    SETTINGS_FILE,
    Unreadable,
    format_lineage,
    is_lineage_file,
    is_model_file,
    is_spec,
    is_yaml_file,
    json_schema,
    read_settings,
)
from winze_engine.syntax.limits import MAX_FILE_BYTES
from winze_engine.syntax.notice import NOTICE
from winze_engine.syntax.projects.dbt_settings import INSTALL_FOLDER, install_folder
from winze_engine.syntax.specs.settings import Settings
from winze_engine.targets.artifacts import Artifact, ownership
from winze_engine.targets.build import Build
from winze_engine.targets.host import Host, Name, Project
from winze_engine.targets.hosts import DBT_PROJECT_FILE, is_project_file, names_in

__all__ = [
    "CLASSES",
    "DBT_PROJECT_FILE",
    "INSTALL_FOLDER",
    "MAX_FILE_BYTES",
    "NOTICE",
    "SETTINGS_FILE",
    "Artifact",
    "Asked",
    "BadRequest",
    "BaseHasErrors",
    "Build",
    "Diagnostic",
    "Editor",
    "Engine",
    "Host",
    "Merged",
    "Name",
    "Project",
    "Refused",
    "Rejected",
    "Settings",
    "Shares",
    "Unreadable",
    "cancellable",
    "checkpoint",
    "format_lineage",
    "install_folder",
    "is_lineage_file",
    "is_model_file",
    "is_project_file",
    "is_spec",
    "is_yaml_file",
    "json_schema",
    "merge_file",
    "milestone",
    "names_in",
    "ownership",
    "read_settings",
    "sharing",
    "with_checkpoints",
    "with_pauses",
]
