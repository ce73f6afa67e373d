// The Pico's USB serial port, as a TCP port on the loopback address.
import net from 'node:net';
import { USBCDC } from 'rp2040js';

export class SerialBridge {
  #cdc;
  #client = null;
  #toBoard = Buffer.alloc(0);
  #fromBoard = [];

  /** `onReady` gets the port number once the firmware has brought USB up. Port 0 takes a free one. */
  constructor(mcu, port, onReady) {
    this.#cdc = new USBCDC(mcu.usbCtrl);
    this.#cdc.onSerialData = (bytes) => this.#fromBoard.push(Buffer.from(bytes));
    const server = net.createServer({ noDelay: true }, (socket) => this.#accept(socket));
    server.on('error', (error) => {
      console.error(`cannot listen on port ${port}: ${error.code}; choose another with PORT=`);
      process.exit(2);
    });
    this.#cdc.onDeviceConnected = () => server.listen(port, '127.0.0.1', () => onReady(server.address().port));
  }

  /** Moves waiting bytes both ways. Like USB, it holds the host back instead of dropping input. */
  exchange() {
    const { txFIFO } = this.#cdc;
    const count = Math.min(this.#toBoard.length, txFIFO.size - txFIFO.itemCount);
    if (count) {
      // sendSerialByte starts a transfer, so queueing the others first fills whole USB packets.
      for (let i = 0; i < count - 1; i++) txFIFO.push(this.#toBoard[i]);
      this.#cdc.sendSerialByte(this.#toBoard[count - 1]);
      this.#toBoard = this.#toBoard.subarray(count);
    }
    if (this.#fromBoard.length) {
      this.#client?.write(Buffer.concat(this.#fromBoard));
      this.#fromBoard = [];
    }
  }

  #accept(socket) {
    this.#client?.destroy(); // a serial port has one user; the newest wins
    this.#client = socket;
    socket.on('data', (bytes) => (this.#toBoard = Buffer.concat([this.#toBoard, bytes])));
    socket.on('error', () => {}); // a vanished client is an unplugged cable
    socket.on('close', () => {
      if (this.#client === socket) this.#client = null;
    });
  }
}
