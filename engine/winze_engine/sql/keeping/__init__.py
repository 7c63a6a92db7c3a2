"""What the lowering shares with the runtimes that keep history: slots, and an archive's form."""
