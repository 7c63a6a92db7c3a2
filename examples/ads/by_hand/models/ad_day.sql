select * from {{ ref('stg_search') }}
union all
select * from {{ ref('stg_social') }}
union all
select * from {{ ref('stg_banner') }}
