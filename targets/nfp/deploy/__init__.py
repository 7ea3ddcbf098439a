"""`make firmware`, `make deploy` and `make undeploy`."""
