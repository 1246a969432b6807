#!/usr/bin/env bash
# build.sh BUILD-DIRECTORY: makes BUILD/collector/receiver, which is the OpenTelemetry Collector's
# own OTLP receiver. Its source and Go come from Debian forky, and are unpacked without installing.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
mkdir -p "$1/collector"
cd "$1/collector"

fetch() {
    local mirror package
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    mkdir -p apt/lists/partial apt/cache apt/archives/partial apt/none root
    : >apt/status
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >apt/sources.list
    local apt=(-qq "-oDir::State::Lists=$PWD/apt/lists" "-oDir::State::status=$PWD/apt/status"
        "-oDir::Cache=$PWD/apt/cache" "-oDir::Cache::Archives=$PWD/apt/archives"
        "-oDir::Etc::SourceList=$PWD/apt/sources.list" "-oDir::Etc::SourceParts=$PWD/apt/none"
        -oAPT::Sandbox::User=root -oDebug::NoLocking=1)
    apt-get "${apt[@]}" update
    apt-get "${apt[@]}" install -y --download-only --no-install-recommends golang-go golang-opentelemetry-collector-dev
    for package in apt/archives/golang*.deb; do
        dpkg-deb -x "$package" root
    done
    rm -rf apt
    : >fetched
}

[[ -f fetched ]] || fetch
[[ ! receiver -nt $here/receiver.go ]] || exit 0
goroot=$(realpath root/usr/lib/go-1.*/bin/..)
GOROOT=$goroot GOPATH=$PWD/root/usr/share/gocode GOCACHE=$PWD/cache GO111MODULE=off GOTOOLCHAIN=local \
    CGO_ENABLED=0 "$goroot/bin/go" build -o receiver "$here/receiver.go"
