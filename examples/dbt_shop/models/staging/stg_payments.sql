select id as payment_id, order_ref as order_id, cents
from {{ source('billing', 'payments') }}
where state = 'settled'
