fakenpu_pytest(docs/examples test_examples.py)
