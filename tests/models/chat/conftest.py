from tests.models.chat.server import cache, server, servers, zeroshot

__all__ = ["cache", "server", "servers", "zeroshot"]
