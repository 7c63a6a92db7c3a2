# A library: tables and steps that several models share.
