// Reads {files, queries} on standard input, and prints Cube's metadata and its SQL for each query.
const { prepareCompiler, PostgresQuery } = require("@cubejs-backend/schema-compiler");

async function main() {
  const { files, queries } = JSON.parse(require("fs").readFileSync(0, "utf8"));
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
    new PostgresQuery(compilers, { timezone: "UTC", ...query }).buildSqlAndParams(),
  );
  console.log(JSON.stringify({ sql, cubes: compilers.metaTransformer.cubes.map((c) => c.config) }));
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
