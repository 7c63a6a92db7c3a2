// Reads {files, queries, dialect} on standard input. Prints Cube's metadata, and its SQL for each query.
const { prepareCompiler, queryClass } = require("@cubejs-backend/schema-compiler");

function queryClassOf(dialect) {
  if (dialect === "databricks") {
    // Not through the package's front, which loads a bridge to Java.
    return require("@cubejs-backend/databricks-jdbc-driver/dist/src/DatabricksQuery").DatabricksQuery;
  }
  return queryClass(dialect === "duckdb" ? "postgres" : dialect);
}

async function main() {
  const { files, queries, dialect } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  const repository = {
    localPath: () => __dirname,
    dataSchemaFiles: async () =>
      Object.entries(files).map(([fileName, content]) => ({ fileName, content })),
  };
  // The native add-on is not installed. It renders Jinja, which these files must not need.
  const nativeInstance = { newJinjaEngine: () => ({ loadTemplate() {} }) };
  const compilers = prepareCompiler(repository, { nativeInstance });
  await compilers.compiler.compile();
  const sql = queries.map((query) =>
    new (queryClassOf(dialect))(compilers, { timezone: "UTC", ...query }).buildSqlAndParams(),
  );
  console.log(JSON.stringify({ sql, cubes: compilers.metaTransformer.cubes.map((c) => c.config) }));
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
