target: dbt
