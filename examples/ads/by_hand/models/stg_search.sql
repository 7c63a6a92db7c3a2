with latest as (
    select *
    from {{ source('bronze', 'search__report') }}
    qualify row_number() over (
        partition by campaign_id, date order by cast(exported_at as timestamp) desc
    ) = 1
)
select
    'search' as platform,
    campaign_id as campaign,
    cast(date as date) as day,
    cast(exported_at as timestamp) as reported_at,
    cast(clicks as bigint) as clicks,
    cast(cast(cost_micros as bigint) * 0.000001 as decimal(12, 2)) as spend
from latest
where status <> 'DRAFT'
