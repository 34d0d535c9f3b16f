<% macro checkout(history=false, sources=false, ref="") %>
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
<% if ref %>
          ref: << ref >>
<% endif %>
<% if history %>
          fetch-depth: 0
<% endif %>
          persist-credentials: false
<% if sources %>
          submodules: recursive
<% endif %>
<% endmacro %>

<% macro install(more="") %>
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "<< python >>"
      - run: python -m pip install "$WHEELBENCH_SOURCE"<< more >>
<% endmacro %>

<% macro linker() %>
      # In Git's bash, GNU's link would hide the linker of Visual C++.
      - if: runner.os == 'Windows'
        run: rm -f /usr/bin/link.exe
<% endmacro %>

<% macro upload(name, path="out", always=true) %>
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
<% if always %>
        if: ${{ !cancelled() }}
<% endif %>
        with:
          name: << name >>
          path: ${{ runner.temp }}/<< path >>
          overwrite: true
<% endmacro %>

<% macro download(key, name, path) %>
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          << key >>: << name >>
          path: << path >>
<% endmacro %>

<% macro settings() %>
defaults:
  run:
    shell: bash
<% if folder %>
    working-directory: << folder | quoted >>
<% endif %>

env:
  WHEELBENCH_SOURCE: << source | quoted >>
<% endmacro %>

<% macro reader(runner="ubuntu-24.04") %>
    runs-on: << runner >>
    permissions:
      contents: read
<% endmacro %>
