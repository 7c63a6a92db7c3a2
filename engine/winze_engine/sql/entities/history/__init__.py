"""An incremental entity, as a function of its sources' archives.

source -> arrivals -> archive -> mapped -> staged -> entity
the entity's old table -> found -> opening -> staged
"""
