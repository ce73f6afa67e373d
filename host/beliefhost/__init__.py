"""What only a PC has: files, training, the simulator, the board client and the command line."""
