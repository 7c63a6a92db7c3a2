(select * from {{ ref('channel_totals') }} except select * from {{ ref('channel_totals_by_hand') }})
union all
(select * from {{ ref('channel_totals_by_hand') }} except select * from {{ ref('channel_totals') }})
