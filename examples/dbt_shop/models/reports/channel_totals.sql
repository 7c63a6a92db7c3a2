with paid as (
  select order_id, sum(amount) as amount
  from {{ ref('payment') }}
  group by 1
)

select
  orders._source as channel,
  count(*) as orders,
  sum(orders.total) as ordered,
  sum(paid.amount) as paid
from {{ ref('order') }} as orders
left join paid using (order_id)
group by 1
