from .evidence import is_evidence as is_evidence
from .evidence import start_from_evidence as start_from_evidence
from .package import installed_from as installed_from
from .project import SystemUnderTest as SystemUnderTest
from .project import start_from_data as start_from_data
