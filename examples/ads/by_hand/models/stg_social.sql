with latest as (
    select campaign ->> 'id' as campaign, cast(fetched as bigint) as fetched, days
    from {{ source('bronze', 'social__insights') }}
    qualify row_number() over (partition by campaign ->> 'id' order by cast(fetched as bigint) desc) = 1
), by_day as (
    select campaign, fetched, unnest(days -> '$[*]') as one_day
    from latest
)
select
    'social' as platform,
    campaign,
    cast(one_day ->> 'date' as date) as day,
    make_timestamp(fetched * 1000000) as reported_at,
    cast(one_day ->> 'link_clicks' as bigint) + cast(one_day ->> 'other_clicks' as bigint) as clicks,
    cast(one_day ->> 'spend' as decimal(12, 2)) as spend
from by_day
