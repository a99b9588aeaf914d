"""Makes a stage by running a refiner over the masks of another stage."""
