from .app import build_server as build_server
from .root import Root as Root
