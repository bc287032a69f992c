"""Tells a folder of assets from a game, without loading what reads them."""

from pathlib import Path

from statecast.unreal.project import is_unreal

SUFFIXES = (".glb", ".gltf", ".obj")


def asset_files(folder: Path) -> list[Path]:
    """Empty if it is no folder or is a game's project."""
    if not folder.is_dir() or (folder / "project.godot").exists() or is_unreal(folder):
        return []
    files = (path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    return sorted(path for path in files if path.is_file() and not path.name.startswith("."))
