"""Verasonics workspaces, built here, with echoes from closed-form arrival times."""

import numpy as np
import pytest
from scanner_files import (
    POINT,
    C,
    convex,
    direction,
    distance,
    image,
    in_phase,
    linear,
    look,
    matrix,
    pulses,
    save_mat,
    says,
)

# The probe's nominal frequency sets the units, and is neither the pulse's nor the mixer's.
FREQUENCY, MIXER = 5.2e6, 250e6 / 48
UNIT = C / FREQUENCY
LENS, PEAK, START_DEPTH, FULL_SCALE = 0.887e-3, 1.3, 5, 1000
CHANNELS, PERIODS = 40, 128

# The times of a mode's rows in the mixer's periods, and decimSampleRate in the same.
ROWS = {
    "NS200BW": (np.arange(4 * PERIODS) / 4, 4),
    "BS100BW": (np.add.outer(np.arange(PERIODS), [0, 0.25]).ravel(), 4),
    "BS50BW": (np.add.outer(np.arange(0, PERIODS, 2), [0, 0.25]).ravel(), 4),
    "BS67BW": (np.arange(170) * 0.75, 4 / 3),
    "NS200BWI": (np.arange(2 * PERIODS) / 2, 2),
    "custom": (np.arange(5 * PERIODS) / 5, 5),
}


def plane(degrees, elements=None, point=POINT, elevation=0):
    """Each element's delay in seconds, and when the wave reaches the point."""
    heading = direction(np.radians(degrees), np.radians(elevation))
    paths = (linear() if elements is None else elements) @ heading
    return (paths - paths.min()) / C, (point @ heading - paths.min()) / C


def focused(focus, elements, firing, point):
    paths = np.where(firing, distance(elements, focus), np.nan)
    beyond = np.sign(point[2] - focus[2]) * distance(point, focus)
    return (np.nanmax(paths) - paths) / C, (np.nanmax(paths) + beyond) / C


class Scanner:
    """Runs a sequence on one scatterer, and keeps what VSX would."""

    def __init__(self, elements=None, units="mm", mode="NS200BW", frames=1, point=POINT):
        self.elements = linear() if elements is None else elements
        self.mode, self.point = mode, point
        count, scale = len(self.elements), 1e3 if units == "mm" else 1 / UNIT
        x, _, z = self.elements.T
        self.columns = np.random.default_rng(1).permutation(max(count, CHANNELS))[:count]
        self.buffer = np.zeros((4000, max(count, CHANNELS), frames), np.int16)
        self.next_row = [0] * frames
        self.trans = {
            "frequency": FREQUENCY / 1e6,
            "units": units,
            "numelements": count,
            "ElementPos": np.c_[scale * self.elements, np.arctan2(x, z + 20e-3) * z.any(), 0 * x],
            "lensCorrection": scale * LENS,
            "ConnectorES": self.columns[:, None] + 1.0,
            "ElementSens": np.ones(101),
        }
        self.ring = {"numFrames": frames}
        self.variables = {
            "Trans": self.trans,
            "Resource": {"Parameters": {"speedOfSound": C}, "RcvBuffer": [self.ring]},
            "TW": [{"peak": PEAK}, {"peak": 2 * PEAK}],
            "TX": [],
            "Receive": [],
            "Event": [{"tx": 0, "rcv": 0, "seqControl": 0}],
            "SeqControl": [
                {"command": "jump", "argument": 1},
                {"command": "timeToNextAcq", "argument": 100},
            ],
            "RcvData": (self.buffer,),
        }
        self.arrivals = [None]

    def define(self, wave, waveform=1, late=0.0):
        delays, arrival = wave
        apod, delay = 1.0 * np.isfinite(delays), FREQUENCY * np.nan_to_num(delays + late)
        self.variables["TX"].append({"waveform": waveform, "Apod": apod, "Delay": delay})
        self.arrivals.append(arrival + late + waveform * PEAK / FREQUENCY + LENS / C)
        return len(self.variables["TX"])

    def acquire(self, tx, frame=0, gain=1, listening=None, depth=START_DEPTH, accumulate=False):
        periods, rate = ROWS[self.mode]
        listening = np.ones(len(self.elements), bool) if listening is None else listening
        first = self.next_row[frame] - accumulate * len(periods)
        self.next_row[frame] = end = first + len(periods)
        back = (distance(self.elements, self.point) + LENS) / C
        traces = pulses(2 * depth / FREQUENCY + periods / MIXER, (self.arrivals[tx] or 0) + back)
        echoes = np.int16(np.round(FULL_SCALE * gain * traces.real[listening].T))
        self.buffer[first:end, self.columns[listening], frame] += echoes
        receive = {
            "Apod": 1.0 * listening,
            "bufnum": 1,
            "framenum": frame + 1,
            "mode": int(accumulate),
            "startDepth": depth,
            "startSample": first + 1,
            "endSample": end,
            "sampleMode": self.mode,
            "decimSampleRate": rate * MIXER / 1e6,
            "demodFrequency": MIXER / 1e6,
            "samplesPerWave": 2 / periods[2] * MIXER / FREQUENCY,
        }
        self.variables["Receive"].append(receive)
        event = {"tx": tx, "rcv": len(self.variables["Receive"]), "seqControl": np.array([1.0, 2])}
        self.variables["Event"].append(event)
        return receive

    def run(self, waves, gains=(1,)):
        sequence = [self.define(wave) for wave in waves]
        for frame, gain in enumerate(gains):
            for tx in sequence:
                self.acquire(tx, frame, gain)
        return self

    def look(self, pentad, *options, version="7"):
        name = save_mat(pentad, self.variables, version)
        values, report = look(pentad, name, *options, point=self.point)
        return values / FULL_SCALE, report


FAN = [plane(-15), plane(0), plane(10)]


@pytest.mark.parametrize("units", ["mm", "wavelengths"])
def test_a_lens_a_permuted_connector_and_a_wrapped_ring(pentad, mat_version, units):
    scanner = Scanner(units=units, frames=3).run(FAN, gains=(2, 3, 1))
    scanner.ring["lastFrame"] = 2
    values, report = scanner.look(pentad, version=mat_version)
    assert values == in_phase([96, 192, 288])
    assert (report["format"], report["probe"], report["type"]) == ("Verasonics", "linear", "int16")
    assert (report["fs"], report["fc"]) == pytest.approx((4 * MIXER, MIXER))
    assert report["prf"] == pytest.approx(1 / 300e-6)


def test_a_ring_that_has_not_wrapped_has_no_blank_frames(pentad):
    scanner = Scanner(frames=4).run(FAN, gains=(1, 2, 0, 0))
    scanner.ring["lastFrame"] = 2
    assert scanner.look(pentad)[0] == in_phase([96, 192])


@pytest.mark.parametrize(
    ("mode", "within"), [("BS100BW", 0.03), ("BS50BW", 0.15), ("BS67BW", 0.05), ("custom", 0.03)]
)
def test_each_sample_mode(pentad, mode, within):
    """The narrower a mode's band, the more of this pulse it cuts off."""
    scanner = Scanner(mode=mode).run(FAN)
    assert scanner.look(pentad)[0] == in_phase([96], within)
    for receive in scanner.variables["Receive"]:
        del receive["sampleMode"], receive["demodFrequency"], receive["decimSampleRate"]
    assert scanner.look(pentad)[0] == in_phase([96], within)


@pytest.mark.parametrize("late_first", [True, False])
def test_interleaved_pairs_are_ordered_by_their_delays(pentad, late_first):
    scanner = Scanner(mode="NS200BWI")
    for wave in FAN:
        for is_late in late_first, not late_first:
            scanner.acquire(scanner.define(wave, late=is_late * 0.25 / MIXER))
    values, report = scanner.look(pentad)
    assert (values, report["fs"]) == (in_phase([96]), pytest.approx(4 * MIXER))


def test_accumulated_rows_are_one_acquisition(pentad):
    scanner = Scanner()
    for tx in map(scanner.define, FAN):
        scanner.acquire(tx)
        scanner.acquire(tx, accumulate=True)
    values, report = scanner.look(pentad)
    assert (values, report["transmits"]) == (in_phase([192]), 3)


def test_transmits_may_differ_in_depth_pulse_and_order(pentad):
    scanner = Scanner(mode="BS100BW")
    first, second = scanner.define(FAN[0]), scanner.define(FAN[2], waveform=2)
    scanner.acquire(second, depth=7.3)
    scanner.acquire(first)
    assert scanner.look(pentad)[0] == in_phase([64])


@pytest.mark.parametrize("by_aperture", [True, False])
def test_a_multiplexer_listens_to_half_at_a_time(pentad, by_aperture):
    """Apod and Delay have a value for each connected element, or for each of all."""
    scanner = Scanner()
    scanner.columns = np.arange(32) % 16
    halves = np.array([np.arange(32) < 16, np.arange(32) >= 16])
    scanner.trans["HVMux"] = {"ApertureES": (halves * (scanner.columns + 1.0)).T}
    del scanner.trans["ConnectorES"]
    for k, half in enumerate(halves):
        delays, arrival = plane(5, linear()[half])
        tx = scanner.define((np.where(half, np.tile(delays, 2), np.nan), arrival))
        for user in scanner.acquire(tx, listening=half), scanner.variables["TX"][-1]:
            user["aperture"] = k + 1
            for field in {"Apod", "Delay"} & user.keys() if by_aperture else []:
                user[field] = user[field][half]
    assert scanner.look(pentad)[0] == in_phase([32])


def test_idle_elements_are_silent(pentad):
    scanner = Scanner().run(FAN)
    for receive in scanner.variables["Receive"]:
        receive["Apod"][:8] = 0
    assert scanner.look(pentad)[0] == in_phase([72])


def test_a_frame_that_repeats_its_sequence_is_many_frames(pentad):
    scanner = Scanner(frames=2)
    sequence = [scanner.define(wave) for wave in FAN[:2]]
    for k in range(6):
        for tx in sequence:
            scanner.acquire(tx, frame=k // 3, gain=k + 1)
    scanner.ring["lastFrame"] = 1
    values, report = scanner.look(pentad)
    assert values == in_phase(64 * np.array([4, 5, 6, 1, 2, 3]))
    assert report["prf"] == pytest.approx(5000)


def test_the_edge_of_a_convex_probe_s_flash(pentad):
    point = 29e-3 * direction(0.3) - [0, 0, 20e-3]
    scanner = Scanner(convex(), "wavelengths", point=point).run([(np.zeros(32), 9e-3 / C)])
    values, report = scanner.look(pentad)
    assert (values, report["radius"]) == (in_phase([32]), pytest.approx(20e-3))


@pytest.mark.parametrize("elements", [linear(), convex()], ids=["linear", "convex"])
@pytest.mark.parametrize("depth", [7e-3, 16e-3])
def test_a_point_before_or_past_a_focus(pentad, elements, depth):
    wave = focused(np.array([1.9e-3, 0, depth]), elements, np.arange(32) > 9, POINT)
    values, _ = Scanner(elements).run([wave]).look(pentad)
    assert values / abs(values) == in_phase([1], within=0.1)


def test_listening_alone_is_photoacoustic(pentad):
    scanner = Scanner()
    scanner.acquire(0)
    del scanner.variables["TX"]
    assert scanner.look(pentad)[0] == in_phase([32])


@pytest.mark.parametrize("has_table", [True, False])
def test_the_elements_sensitivity_weighs_and_ends_the_aperture(pentad, has_table):
    def directivity(angle):
        return abs(np.cos(angle) * np.sinc(0.9 * np.sin(angle)))

    scanner = Scanner().run(FAN[1:2])
    scanner.trans["elementWidth"] = 0.9e3 * UNIT
    scanner.trans["ElementSens"] = directivity(np.radians(np.linspace(-90, 90, 101 * has_table)))
    scanner.variables["Recon"] = [{"senscutoff": 0.8}]
    weights = directivity(np.arctan((POINT[0] - linear()[:, 0]) / POINT[2]))
    assert scanner.look(pentad)[0] == in_phase([weights[weights >= 0.8].sum()])


def brightest(pentad, scanner, pixels):
    scanner.variables["PData"] = [
        {name: np.array(v) if name != "Coord" else v for name, v in pixels.items()}
    ]
    images, report = image(pentad, save_mat(pentad, scanner.variables), "-o", "a.svg")
    assert distance([report["peak"][axis] or 0 for axis in "xyz"], scanner.point) < 1e-6
    return images.shape[1:], np.unravel_index(abs(images).argmax(), images.shape)[1:]


def test_pdata_is_the_grid(pentad):
    scanner = Scanner().run(FAN)
    corner = {"Size": [30.0, 20, 1], "Origin": POINT / UNIT - [0.9 * 7, 0, 0.5 * 11]}
    for steps in {"PDelta": [0.9, 0, 0.5]}, {"pdeltaX": 0.9, "pdeltaZ": 0.5}:
        assert brightest(pentad, scanner, {**corner, **steps}) == ((30, 20), (11, 7))

    ray = POINT / UNIT + [0, 0, 10]
    steps = [np.arctan2(ray[0], ray[2]) / 4, distance(ray) / 90, 0]
    polar = {"Coord": "polar", "Size": [99.0, 21, 1], "Origin": [0, 0, -10.0], "PDelta": steps}
    assert brightest(pentad, scanner, polar) == ((99, 21), (90, 14))


def test_a_volume_s_rows_run_down_y(pentad):
    point = np.array([1e-3, -0.8e-3, 7e-3])
    scanner = Scanner(matrix(), point=point).run([plane(5, matrix(), point, elevation=-4)])
    pixels = {"Size": [9.0, 7, 12], "PDelta": [1, 1, 0.5], "Origin": point / UNIT + [-2, 6, -2]}
    assert brightest(pentad, scanner, pixels) == ((12, 9, 7), (4, 2, 2))


def test_a_buffer_is_chosen_by_name(pentad, mat_version):
    scanner = Scanner().run(FAN)
    scanner.variables["RcvData"] = (0 * scanner.buffer[:9], scanner.buffer)
    for receive in scanner.variables["Receive"]:
        receive["bufnum"] = 2
    values, _ = scanner.look(pentad, "--variable", "RcvData{2}", version=mat_version)
    assert values == in_phase([96])


def test_a_partial_save_is_read_and_what_it_lacks_is_said(pentad):
    scanner = Scanner().run(FAN)
    for name in "Event", "TW", "Resource", "RcvData":
        del scanner.variables[name]
    scanner.variables["RF"] = scanner.buffer[..., 0]
    pentad.fails("beamform", "info", save_mat(pentad, scanner.variables), says="--variable")
    values, report = scanner.look(pentad, "--variable", "RF", "--pulse-delay", PEAK / FREQUENCY)
    assert values == in_phase([96])
    assert says(report, "no Event")
    assert says(report, "1540 m/s")


@pytest.mark.parametrize(
    ("name", "index", "field", "value", "words"),
    [
        ("Trans", None, "frequency", np.zeros(0), "frequency in MHz"),
        ("Trans", None, "units", "cm", "'cm'"),
        ("Trans", None, "numelements", 31, "Trans.ElementPos is (5, 32)"),
        ("Trans", None, "ConnectorES", np.arange(31.0), "31 values for 32 elements"),
        ("Trans", None, "ConnectorES", np.arange(32.0) + 20, "channel 41, but the buffer has 40"),
        ("Trans", None, "ElementSens", np.ones(100), "needs 101"),
        ("Receive", 1, "endSample", 4001, "Receive(2) ends at row 4001"),
        ("Receive", 1, "startSample", np.zeros(0), "Receive(2).startSample is missing"),
        ("Receive", 1, "sampleMode", "BS100BW", "Receive(2) is not sampled as Receive(1)"),
        ("Receive", 0, "sampleMode", "fast", "'fast'"),
        ("Receive", 2, "Apod", np.ones(5), "Receive(3).Apod has 5 values"),
        ("TX", 1, "Delay", np.zeros(0), "--angles"),
        ("Event", 1, "rcv", 99, "Event(2) uses Receive(99)"),
        ("Event", 5, "tx", 1, "must share one sequence"),
    ],
)
def test_a_wrong_field_is_named(pentad, name, index, field, value, words):
    variables = Scanner(frames=2).run(FAN, gains=(1, 1)).variables
    (variables[name] if index is None else variables[name][index])[field] = value
    pentad.fails("beamform", "image", save_mat(pentad, variables), "-o", "a.svg", says=words)
