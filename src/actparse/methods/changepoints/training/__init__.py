"""The training that FOSAPT and CPD share. A saved model needs none of it."""
