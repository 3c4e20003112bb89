from .root import Root as Root
from .tools import build_server as build_server
