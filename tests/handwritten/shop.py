"""A dbt project with one of everything, and a winze model between two of its layers."""

MODEL = {
    "winze.yaml": """
        target: dbt
        dbt: {manifest: ../target/manifest.json, catalog: ../target/catalog.json}
        """,
    "order.yaml": """
        sources_version: 1
        sources:
          staged: {ref: stg_orders}
        ---
        spec_version: 1
        entities:
          order:
            grain: one row per order
            key: [id]
            fields:
              id: {type: int}
              email: {type: string, classification: pii}
              total: {type: "decimal(10,2)"}
              placed_on: {type: date}
              note: {type: string}
        ---
        mapping_version: 1
        source: staged
        target: order
        key: {id: {from: $.id}}
        fields: {email: {from: $.email}, total: {from: $.total}, placed_on: {from: $.day}, note: {from: $.note}}
        ---
        metrics_version: 1
        metrics:
          order_count: {grain: order, agg: count}
        ---
        marts_version: 1
        marts:
          sales: {base: order, grain: order, measures: [order_count], flatten: [{date: placed_on, role: placed}]}
        ---
        exposures_version: 1
        exposures:
          own_board: {kind: dashboard, owner: sales, depends_on: {metrics: [order_count]}}
        """,
}
PROJECT = {
    "dbt_project.yml": 'name: shop\nversion: "1.0"\nconfig-version: 2\nprofile: winze\n',
    "seeds/regions.csv": "code,region\n1,north\n2,south\n",
    "models/sources.yml": """
        version: 2
        sources:
          - name: raw
            meta: {owner: loaders}
            tables: [{name: orders}, {name: stg_orders}]
        groups:
          - {name: finance, owner: {email: finance@example.com}}
        models:
          - name: big_orders
            config: {group: finance}
            description: Over ten.
          - name: totals
            latest_version: 2
            versions: [{v: 1}, {v: 2}]
        exposures:
          - name: weekly
            type: dashboard
            owner: {name: Finance}
            url: https://bi.example/weekly
            depends_on: ["ref('by_region')", "metric('big_revenue')"]
        semantic_models:
          - name: big_orders
            model: ref('big_orders')
            defaults: {agg_time_dimension: placed_on}
            entities: [{name: big_order, type: primary, expr: id}]
            dimensions:
              - {name: placed_on, type: time, type_params: {time_granularity: day}}
              - {name: host, type: categorical}
            measures: [{name: big_total, agg: sum, expr: total * 1}]
        metrics:
          - name: big_revenue
            label: Big revenue
            type: simple
            type_params: {measure: big_total}
            filter: "{{ Dimension('big_order__host') }} <> 'test'"
        """,
    "models/stg_orders.sql": """
        with source as (select * from {{ source('raw', 'orders') }})
        select id, email, cents / 100 as total, day, note, code from source where status <> 'test'
        """,
    "models/hosts.sql": """
        {{ config(materialized='ephemeral') }}
        select id, split_part(email, '@', 2) as host from {{ ref('order') }}
        """,
    "models/big_orders.sql": """
        {{ config(materialized='incremental', unique_key='id') }}
        select o.id, o.total, o.placed_on, h.host
        from {{ ref('order') }} as o join {{ ref('hosts') }} as h using (id)
        where o.total > 10
        {% if is_incremental() %} and o.placed_on >= (select max(placed_on) from {{ this }}) {% endif %}
        """,
    "models/by_region.sql": """
        select region, sum(b.total) as revenue, count(*) as orders
        from {{ ref('big_orders') }} as b
        join {{ ref('stg_orders') }} as s on s.id = b.id
        join {{ ref('regions') }} as r on r.code = s.code
        group by 1
        """,
    "models/totals_v1.sql": "select sum(total) as everything from {{ ref('mart_sales') }}",
    "models/totals_v2.sql": "select max(placed_month) as latest from {{ ref('mart_sales') }}",
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(target_schema='main', unique_key='id', strategy='check', check_cols='all') }}
        select id, host from {{ ref('big_orders') }}
        {% endsnapshot %}
        """,
}
COLUMNS = ["id:INT", "email", "cents:INT", "day:DATE", "note", "code:INT", "status"]
ROWS = [
    (1, "a@one.example", 2000, "2024-01-05", "x", 1, "paid"),
    (2, "b@two.example", 500, "2024-02-05", "y", 2, "paid"),
    (3, "c@two.example", 4000, "2024-03-05", "z", 2, "paid"),
    (4, "d@one.example", 9000, "2024-04-05", "w", 1, "test"),
]
