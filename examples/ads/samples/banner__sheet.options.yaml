# The row of totals reaches the warehouse too, where the mapping's `where` leaves it out.
keep_all: true
