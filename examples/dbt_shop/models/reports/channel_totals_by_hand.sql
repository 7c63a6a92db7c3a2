-- The same totals without winze, to compare with.
with shop as (
  select name as order_id, total_price as total
  from {{ source('shopify', 'order') }}
  where _fivetran_deleted is not true
), eu_changes as (
  select *, row_number() over (partition by id order by _airbyte_extracted_at desc) as age
  from {{ source('airbyte_eu', 'orders') }}
), eu as (
  select id as order_id, cast(gross as decimal(12, 2)) as total
  from eu_changes
  where age = 1 and _ab_cdc_deleted_at is null and gross <> 'n/a'
), app_changes as (
  select *, row_number() over (partition by reference order by _dlt_load_id desc) as age
  from {{ source('app', 'orders') }}
), app as (
  select reference as order_id, cast(total_cents * 0.01 as decimal(12, 2)) as total
  from app_changes
  where age = 1 and not is_deleted
), orders as (
  select 'shop_orders' as channel, * from shop
  union all select 'eu_orders', * from eu
  union all select 'app_orders', * from app
), paid as (
  select order_id, cast(sum(cents) * 0.01 as decimal(12, 2)) as amount
  from {{ ref('stg_payments') }}
  group by 1
)

select channel, count(*) as orders, sum(total) as ordered, sum(paid.amount) as paid
from orders
left join paid using (order_id)
group by 1
