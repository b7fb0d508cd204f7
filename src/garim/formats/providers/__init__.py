"""Where text lives in the requests, replies and stream events of each model API."""
