"""Mass functions, and the rules that weigh and combine them. Import the module that you need."""
