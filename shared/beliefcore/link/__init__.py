"""What host and board say to each other over a serial port. Each side does its own I/O."""
