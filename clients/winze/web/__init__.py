"""`winze web`: one model as web pages. Like every client, it only asks the daemon."""
