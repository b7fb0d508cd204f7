"""One module for each path. Each `drill` function adds its checks to the sandbox's report."""
