"""Readers for the three devices, on pyserial and numpy."""

from collections.abc import Iterator

import numpy as np
import serial

MICROVOLTS_PER_COUNT = 0.2197
ESENSE_OHMS = [
    1.5172992798552474e-10,
    -1.520552019660566e-6,
    0.0158949895906025,
    24.38291170054427,
    -10323.37783968269,
]


def thinkgear(path: str) -> Iterator[list[float]]:
    """The raw samples of each read, in µV."""
    port = serial.Serial(path, 57600)
    pending = b""
    while True:
        # One blocking read for a whole raw packet, or for all that is waiting.
        pending += port.read(max(8, port.in_waiting))
        samples = []
        at = 0
        while (start := pending.find(b"\xaa\xaa", at)) >= 0 and start + 3 <= len(pending):
            length = pending[start + 2]
            end = start + 4 + length
            if length > 169:
                at = start + 1
                continue
            if end > len(pending):
                break
            payload = pending[start + 3 : end - 1]
            if ~sum(payload) & 0xFF != pending[end - 1]:
                at = start + 1
                continue
            if payload[:2] == b"\x80\x02":
                count = int.from_bytes(payload[2:4], "big", signed=True)
                samples.append(count * MICROVOLTS_PER_COUNT)
            at = end
        pending = pending[at:]
        if samples:
            yield samples


def cms50(path: str) -> Iterator[list[float]]:
    """The pulse wave of a V7 oximeter, a frame at a time."""
    port = serial.Serial(path, 115200)
    while True:
        port.write(bytes([0x7D, 0x81, 0xA1] + [0x80] * 6))
        for _ in range(5 * 60):
            port.read_until(b"\x01")
            yield [port.read(8)[2] & 0x7F]


def esense(path: str, rate_hz: int = 48000) -> Iterator[list[float]]:
    """Skin conductance in µS, from the tone's rising zero crossings in each 200 ms."""
    with open(path, "rb") as pipe:
        while block := pipe.read(2 * rate_hz // 5):
            pcm = np.frombuffer(block, "<i2").astype(float)
            before = np.flatnonzero((pcm[:-1] < 0) & (pcm[1:] >= 0))
            crossings = before + pcm[before] / (pcm[before] - pcm[before + 1])
            tone_hz = rate_hz * (len(crossings) - 1) / (crossings[-1] - crossings[0])
            yield [float(1e6 / np.polyval(ESENSE_OHMS, tone_hz))]
