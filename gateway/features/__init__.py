"""One folder for each feature, with its logic, SQL, service, card lines, jobs and routes."""
