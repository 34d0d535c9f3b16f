"""Read an archive, a RECORD, and ELF, PE or Mach-O headers into plain facts."""

from wheelbench.wheel.binary import Binary, Image
from wheelbench.wheel.facts import Member, Wheel, install_location, once_per_wheel
from wheelbench.wheel.faults import Fault, UnreadableError
from wheelbench.wheel.filename import FileName
from wheelbench.wheel.metadata import Headers
from wheelbench.wheel.pool import read_wheel, read_wheels
from wheelbench.wheel.record import Record, Row, format_digest, parse_record, read_record

__all__ = [
    "Binary",
    "Fault",
    "FileName",
    "Headers",
    "Image",
    "Member",
    "Record",
    "Row",
    "UnreadableError",
    "Wheel",
    "format_digest",
    "install_location",
    "once_per_wheel",
    "parse_record",
    "read_record",
    "read_wheel",
    "read_wheels",
]
