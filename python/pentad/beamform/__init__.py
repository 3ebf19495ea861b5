"""Ultrasound delay-and-sum: from the echoes that a probe recorded to images, and on to Doppler.

x runs along the array from its centre, y across it, and z is depth. Units are SI, but as in the
command, angles are degrees and the bandwidth is a percentage. `image` describes the keywords.

Echoes are (frames, transmits, elements, samples), and give (frames, z, x) images, or those of
another grid. Echoes without frames, as (elements, samples) or, for several transmits, (transmits,
elements, samples), give one image. With one transmit, three axes are (frames, elements, samples).
MATLAB's order is the reverse of this, so pass `rf.T`.

With `verify=True`, each frame's RMS error must be within -70 dB, or -60 dB in float16.
"""

from ._doppler import Doppler, doppler
from ._grid import Grid, scan_convert
from ._imaging import Info, demodulate, image, info
from ._plan import Plan
from ._simulate import Elements, probe_elements, simulate

__all__ = [
    "Doppler",
    "Elements",
    "Grid",
    "Info",
    "Plan",
    "demodulate",
    "doppler",
    "image",
    "info",
    "probe_elements",
    "scan_convert",
    "simulate",
]
