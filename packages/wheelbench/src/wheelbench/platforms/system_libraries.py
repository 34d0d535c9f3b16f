"""The libraries that each platform supplies."""

import re

from wheelbench.platforms.policy import GLIBC, MUSL, policy_for
from wheelbench.platforms.tags import PlatformTag

# Part of Windows 10, or installed beside python.exe, as the first line is.
_WINDOWS = frozenset(
    """
    vcruntime140 vcruntime140_1
    aclui activeds adsldpc advapi32 advpack amsi authz avicap32 avifil32 avrt bcrypt
    bcryptprimitives bluetoothapis bthprops cabinet cfgmgr32 cldapi clusapi combase comctl32
    comdlg32 coremessaging credui crypt32 cryptbase cryptnet cryptsp cryptui d2d1 d3d10 d3d10_1
    d3d11 d3d12 d3d8 d3d9 d3dcompiler_47 dbgcore dbgeng dbghelp dcomp ddraw devobj dhcpcsvc
    dhcpcsvc6 dinput dinput8 directml dnsapi dpapi dsound dsrole dwmapi dwrite dxcore dxgi dxva2
    esent evr faultrep fltlib fontsub fwpuclnt gdi32 gdiplus glu32 hid httpapi icu icuin icuuc
    imagehlp imm32 iphlpapi kernel32 kernelbase ksuser ktmw32 loadperf logoncli lz32 magnification
    mapi32 mf mfcore mfplat mfplay mfreadwrite mfsensorgroup mmdevapi mpr mprapi msacm32 mscms
    mscoree msdmo msi msimg32 msvcp_win msvcrt msvfw32 mswsock ncrypt netapi32 netutils newdev
    normaliz nsi ntdll ntdsapi odbc32 odbccp32 ole32 oleacc oleaut32 oledlg opengl32 pdh powrprof
    profapi propsys psapi quartz query qwave rasapi32 rpcrt4 rstrtmgr samcli schannel sechost
    secur32 sensapi setupapi sfc shcore shell32 shfolder shlwapi slc snmpapi srvcli sspicli tbs tdh
    traffic ucrtbase uiautomationcore urlmon user32 userenv usp10 uxtheme version virtdisk vssapi
    webauthn webservices websocket wer wevtapi win32u windowscodecs winhttp wininet winmm winscard
    winspool winsta wintrust winusb wkscli wlanapi wldap32 wldp ws2_32 wsock32 wtsapi32 xinput1_4
    xinput9_1_0 xmllite
    """.split()
)
_VISUAL_CPP = re.compile(
    r"(?:msvc[pr]|concrt|vcomp|vccorlib|vcamp|mfc|vcruntime)\d{2,3}u?"
    r"(?:_\d|_atomic_wait|_codecvt_ids|_threads)?\.dll"
)
# The first Python that comes with each C runtime, and the first that no longer does.
_SHIPPED: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "msvcr90.dll": ((2, 6), (3, 3)),
    "msvcr100.dll": ((3, 3), (3, 5)),
    "vcruntime140.dll": ((3, 5), (99,)),
    "vcruntime140_1.dll": ((3, 8), (99,)),
}
_ANDROID = re.compile(
    r"lib(?:c|m|dl|z|log|android|stdc\+\+|EGL|GLESv\w+|vulkan|OpenSLES|aaudio|jnigraphics"
    r"|mediandk|camera2ndk|nativewindow|neuralnetworks)\.so"
)
_APPLE_FOLDERS = ("/usr/lib/", "/System/Library/", "/System/iOSSupport/")
_APPLE_BY_RPATH = re.compile(r"@rpath/lib(?:swift\w+|c\+\+|c\+\+abi|z|System|objc|iconv)\.[\w.]+")


def is_system_library(tag: PlatformTag, name: str, rpath: tuple[str, ...]) -> bool:
    """Whether every machine of the platform has a library that a binary with this RPATH needs."""
    if tag.family.format == "PE":
        stem = re.sub(r"\.(?:dll|drv|cpl)$", "", name.lower())
        return stem in _WINDOWS or stem.startswith(("api-ms-win-", "ext-ms-"))
    if tag.family.format == "Mach-O":
        searches_system = any(f"{folder}/".startswith("/usr/lib/") for folder in rpath)
        return name.startswith(_APPLE_FOLDERS) or (
            searches_system and _APPLE_BY_RPATH.fullmatch(name) is not None
        )
    if tag.family.name == "android":
        return _ANDROID.fullmatch(name) is not None
    # The wrong C library has a finding of its own.
    is_libc = GLIBC.fullmatch(name) or MUSL.fullmatch(name)
    return bool(is_libc) or policy_for(tag).supplies(name)


def lacked_runtime(name: str, python: tuple[int, ...]) -> bool:
    """Whether python.org ships this DLL with some versions of Python, and not with this one."""
    first, after = _SHIPPED.get(name.lower(), ((), (99,)))
    return not first <= python < after


def is_visual_cpp_runtime(name: str) -> bool:
    """Whether the DLL comes with Microsoft's redistributable, which many machines have."""
    return _VISUAL_CPP.fullmatch(name.lower()) is not None
