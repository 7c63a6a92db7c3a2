insert into shopify."order" values
  ('#1004', 18.25, '2024-06-02 08:00:00+00', '2024-06-02 23:00:00+00', false);
update shopify."order"
set total_price = 30.50, updated_at = '2024-06-02 10:00:00+00', _fivetran_synced = '2024-06-02 23:00:00+00'
where name = '#1002';
-- A bulk delete does not move `_fivetran_synced`.
update shopify."order" set _fivetran_deleted = true where name = '#1003';

-- A correction, a deletion that holds only its key, and a new order.
insert into airbyte_eu.orders values
  ('1d44', '2024-06-02 22:00:00+00', 'EU-3', '42.00', '2024-06-02T09:00:00+02:00', null),
  ('07be', '2024-06-02 22:00:00+00', 'EU-2', null, null, '2024-06-02T08:15:00Z'),
  ('e8f0', '2024-06-02 22:00:00+00', 'EU-4', '7.50', '2024-06-02T15:00:00+02:00', null);

insert into billing.payments values (4, 'EU-1', 8000, 'settled'), (5, '#1002', 3050, 'settled');
