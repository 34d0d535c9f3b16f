"""Follow libraries through an installed wheel as ld.so, musl, dyld and Windows would."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from wheelbench.platforms import PlatformTag
from wheelbench.wheel import Image, Wheel, install_location, once_per_wheel

# A stand-in for the environment, which no absolute path in a binary can name by chance.
PREFIX = "/<prefix>"
SITE = f"{PREFIX}/lib/python/site-packages"
_SCHEMES = {"site": SITE, "scripts": f"{PREFIX}/bin", "data": PREFIX}
_ANY_SITE = re.compile(rf"^{PREFIX}/lib(?:64)?/python[\d.]+t?/site-packages")
_OWN_FOLDER = re.compile(r"^(?:\$ORIGIN|\$\{ORIGIN\}|@loader_path)(?![A-Za-z0-9_])")


@dataclass(frozen=True, eq=False)
class Node:
    """An image at the place where it is installed."""

    path: str
    place: str
    image: Image

    @property
    def folder(self) -> str:
        """The folder that holds it."""
        return posixpath.dirname(self.place)

    def expand(self, text: str) -> str:
        """Resolve a path that may start at this image's own folder."""
        if self.image.kind == "program":
            text = text.replace("@executable_path", "@loader_path")
        path = posixpath.normpath(_OWN_FOLDER.sub(lambda _: self.folder, text))
        return _ANY_SITE.sub(SITE, path)


class Loader:
    """The loader of one platform and architecture, with only this wheel installed."""

    def __init__(self, wheel: Wheel, platform: PlatformTag, architecture: str) -> None:
        self.platform = platform
        self.architecture = architecture
        self.nodes = [
            Node(binary.path, _place(binary.path), image)
            for binary in wheel.binaries
            for image in binary.images_for(platform)
            if image.architecture == architecture
        ]
        self._by_place = {self._key(node.place): node for node in self.nodes}
        self._by_name = {self.base_name(node.place): node for node in self.nodes}

    def base_name(self, name: str) -> str:
        """The file name in a needed name, as this platform compares it."""
        return self._key(name.rpartition("/")[2])

    def bundled(self, name: str) -> Node | None:
        """A library of this file name, wherever it lies."""
        return self._by_name.get(self.base_name(name))

    def load(self, root: Node) -> Iterator[tuple[Node, str, Node | None]]:
        """Load an image and all that it needs. Yield each need with what meets it, if any."""
        loaded = {root.image.soname: root}
        visited = {root}
        queue: deque[tuple[Node, tuple[str, ...]]] = deque([(root, ())])
        while queue:
            node, inherited = queue.popleft()
            folders, passed_on = self._search_path(root, node, inherited)
            for name in node.image.needed:
                found = loaded.get(self._key(name)) or self._find(node, name, folders)
                yield node, name, found
                if found and found not in visited:
                    visited.add(found)
                    queue.append((found, passed_on))
                    # A name that starts at its loader's folder means another file elsewhere.
                    known_as = (found.image.soname, self._key(name))
                    loaded |= {key: found for key in known_as if not _OWN_FOLDER.match(key)}

    def users_of(self, node: Node) -> set[Node]:
        """An image, and those that need it, directly or not, wherever they would look for it."""
        users, queue = {node}, [node]
        while queue:
            new = self._direct_users[queue.pop()] - users
            users |= new
            queue += new
        return users

    def outside_needs(self, root: Node) -> Iterator[tuple[Node, str]]:
        """Yield each library from outside the wheel that an image brings in, with what names it."""
        nodes = [root]
        for node in nodes:
            for name in node.image.needed + node.image.optional:
                bundled = self.bundled(name)
                if not bundled:
                    yield node, name
                elif bundled not in nodes:
                    nodes.append(bundled)

    @cached_property
    def _direct_users(self) -> dict[Node | None, set[Node]]:
        users = defaultdict(set)
        for node in self.nodes:
            for name in node.image.needed:
                users[self.bundled(name)].add(node)
        return users

    def _search_path(
        self, root: Node, node: Node, inherited: tuple[str, ...]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the folders in which an image looks, and those that its libraries inherit."""
        if self.platform.family.searches_beside:
            # Python asks Windows to search the extension's own folder, for every level.
            return (root.folder,), ()
        own = tuple(map(node.expand, node.image.runpath or node.image.rpath))
        # glibc neither passes DT_RUNPATH on, nor looks further. musl treats it as DT_RPATH.
        if node.image.runpath and not self.platform.family.passes_runpath_on:
            return own, inherited
        folders = tuple(dict.fromkeys(own + inherited))
        return folders, folders

    def _find(self, node: Node, name: str, folders: tuple[str, ...]) -> Node | None:
        if not self.bundled(name):
            return None
        if name.startswith("@rpath/"):
            name = name.removeprefix("@rpath/")
        elif "/" in name:
            return self._by_place.get(node.expand(name))
        elif self.platform.family.needs_rpath_prefix:
            # LC_RPATH serves only the names that start with @rpath.
            return None
        places = (self._key(posixpath.normpath(f"{folder}/{name}")) for folder in folders)
        return next((self._by_place[place] for place in places if place in self._by_place), None)

    def _key(self, name: str) -> str:
        return name.lower() if self.platform.family.searches_beside else name


@once_per_wheel
def loaders_of(wheel: Wheel) -> list[Loader]:
    """A loader for each platform and architecture that the tags name, if there are binaries."""
    platforms = wheel.name.platform_tags if wheel.binaries else ()
    return [Loader(wheel, each, name) for each in platforms for name in each.architectures]


def _place(path: str) -> str:
    scheme, inner = install_location(path)
    return f"{_SCHEMES.get(scheme, f'{PREFIX}/include')}/{inner}"
