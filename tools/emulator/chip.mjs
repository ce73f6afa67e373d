// An RP2040 with a boot ROM, writable flash and a cycle counter.
import { BasePeripheral, ConsoleLogger, LogLevel, Simulator } from 'rp2040js';

const FLASH_START = 0x10000000;
const NANOS_PER_CYCLE = 8; // 125 MHz
const CYCLE_COUNTER = 0x40070000; // unused on the real chip
const CORE_FIFO = [0x50, 0x58]; // status and data, in the SIO block

const ROM_TABLE_POINTER = 0x14;
const BKPT = 0xbe00;
const BX_LR = 0x4770;
const FIRST_TRAP = 0x80; // clear of the breakpoints that firmware uses to panic

export class Chip {
  constructor(rom, flashImage) {
    const simulator = new Simulator();
    this.mcu = simulator.rp2040;
    this.clock = simulator.clock;
    this.mcu.logger = new ConsoleLogger(LogLevel.Error, false);
    this.#loadRom(rom);
    this.#addCycleCounter();
    this.#answerForCore1();
    this.mcu.flash.set(flashImage);
    this.mcu.core.PC = FLASH_START;
  }

  /** Runs for `nanos` of emulated time, skipping ahead while the processor sleeps. */
  run(nanos) {
    const { clock } = this;
    const { core } = this.mcu;
    const end = clock.nanos + nanos;
    while (clock.nanos < end) {
      if (core.waiting) {
        clock.tick(Math.min(clock.nanosToNextAlarm || 1000, end - clock.nanos));
      } else {
        clock.tick(core.executeInstruction() * NANOS_PER_CYCLE);
      }
    }
  }

  // rp2040js has no flash chip to write to, so the ROM's flash routines become traps that are served here.
  #loadRom(bytes) {
    const { mcu } = this;
    const routines = {
      IF() {}, // connect the flash
      EX() {}, // leave execute-in-place
      FC() {}, // flush the cache
      RE(offset, length) {
        mcu.flash.fill(0xff, offset, offset + length);
      },
      RP(offset, source, length) {
        for (let i = 0; i < length; i++) mcu.flash[offset + i] &= mcu.readUint8(source + i);
      },
    };
    const rom = new Uint8Array(mcu.bootrom.byteLength);
    rom.set(bytes);
    const view = new DataView(rom.buffer);
    const traps = new Map();
    // Each entry of the ROM's table is a two-letter code and a Thumb address.
    for (let entry = view.getUint16(ROM_TABLE_POINTER, true); rom[entry]; entry += 4) {
      const routine = routines[String.fromCharCode(rom[entry], rom[entry + 1])];
      if (!routine) continue;
      const address = view.getUint16(entry + 2, true) & ~1;
      const trap = FIRST_TRAP + traps.size;
      view.setUint16(address, BKPT | trap, true);
      view.setUint16(address + 2, BX_LR, true);
      traps.set(trap, routine);
    }
    mcu.loadBootrom(new Uint32Array(rom.buffer));
    mcu.onBreak = (trap) => {
      if (!traps.has(trap)) throw new Error(`the firmware stopped at 0x${mcu.core.PC.toString(16)}`);
      traps.get(trap)(...mcu.core.registers.subarray(0, 3));
    };
  }

  // A soft reset waits for word from the second core, which rp2040js lacks.
  #answerForCore1() {
    const { sio } = this.mcu;
    const read = sio.readUint32.bind(sio);
    sio.readUint32 = (offset) => (CORE_FIFO.includes(offset) ? 0xffffffff : read(offset));
  }

  #addCycleCounter() {
    const counter = new BasePeripheral(this.mcu, 'CYCLES');
    counter.readUint32 = () => this.mcu.core.cycles % 2 ** 30; // wraps like ticks, and stays a small int
    this.mcu.peripherals[CYCLE_COUNTER >>> 12] = counter;
  }
}
