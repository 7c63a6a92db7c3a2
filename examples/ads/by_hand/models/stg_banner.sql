select
    'banner' as platform,
    md5(coalesce(length(Seite) || ':' || Seite, '-') || coalesce(length(Platz) || ':' || Platz, '-')) as campaign,
    date '1899-12-30' + cast(Tag as int) as day,
    (timestamp '1899-12-30' + to_seconds(round(cast(Stand as double) * 86400)))
        at time zone 'Europe/Berlin' at time zone 'UTC' as reported_at,
    cast(replace(Klicks, '.', '') as bigint) as clicks,
    cast(replace(replace(replace(Kosten, '€', ''), '.', ''), ',', '.') as decimal(12, 2)) as spend
from {{ source('bronze', 'banner__sheet') }}
where Seite <> 'Summe'
qualify row_number() over (partition by Seite, Platz, Tag order by cast(Stand as double) desc) = 1
