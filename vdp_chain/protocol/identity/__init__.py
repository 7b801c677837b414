"""Who a holder is: schemas, credentials, and the links and tokens that fetch them."""
