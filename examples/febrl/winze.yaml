# A model of its own: the wiring of ../identity around a Splink matcher. Run it with `make febrl`.
