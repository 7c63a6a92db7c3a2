select * from {{ ref('ad_day') }} where clicks < 0 or spend < 0
