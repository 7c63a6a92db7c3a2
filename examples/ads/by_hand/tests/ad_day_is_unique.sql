select platform, campaign, day
from {{ ref('ad_day') }}
group by 1, 2, 3
having count(*) > 1
