-- As Fivetran writes a table: one row for each of the source's, changed in place.
create schema shopify;
create table shopify."order" (
  name text, total_price decimal(12, 2), updated_at timestamptz,
  _fivetran_synced timestamptz, _fivetran_deleted boolean
);
insert into shopify."order" values
  ('#1001', 120.00, '2024-06-01 09:00:00+00', '2024-06-01 23:00:00+00', false),
  ('#1002', 35.50, '2024-06-01 11:30:00+00', '2024-06-01 23:00:00+00', false),
  ('#1003', 64.00, '2024-06-01 16:45:00+00', '2024-06-01 23:00:00+00', null);

-- As Airbyte appends a stream of changes.
create schema airbyte_eu;
create table airbyte_eu.orders (
  _airbyte_raw_id text, _airbyte_extracted_at timestamptz,
  id text, gross text, modified text, _ab_cdc_deleted_at text
);
insert into airbyte_eu.orders values
  ('f3a1', '2024-06-01 22:00:00+00', 'EU-1', '80.00', '2024-06-01T10:00:00+02:00', null),
  ('9c07', '2024-06-01 22:00:00+00', 'EU-2', '19.99', '2024-06-01T12:00:00+02:00', null),
  ('b52e', '2024-06-01 22:00:00+00', 'EU-3', 'n/a', '2024-06-01T13:00:00+02:00', null);

create schema billing;
create table billing.payments (id integer, order_ref text, cents integer, state text);
insert into billing.payments values
  (1, '#1001', 12000, 'settled'), (2, 'EU-1', 8000, 'failed'), (3, 'A-1', 1500, 'settled');
