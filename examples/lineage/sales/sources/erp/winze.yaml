# A sibling model, which another team owns.
