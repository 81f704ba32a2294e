"""Games behind the GameFacade port."""
