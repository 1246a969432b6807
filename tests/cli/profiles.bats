#!/usr/bin/env bats
# WPA's and WPR's profiles, and the exporter's configuration.
# shellcheck disable=SC2016
load helpers

WPA=${TRUECYCLE_SAMPLES:-}/wpa-samples
PRECISE='CPU_Usage_(Precise)_By_thread.csv'

precise_profile() {
    cat <<'END'
<?xml version="1.0" encoding="utf-8"?>
<WpaProfileContainer Version="2" xmlns="http://tempuri.org/SerializableElement.xsd"><Content><Views><View><Graphs>
  <!-- Two keys: the count is the place of a divider, and one other stands before it. -->
  <Graph Guid="c58f5fea-0319-4046-932d-e695ebe20b47">
    <Preset Name="By thread" KeyColumnCount="3" LeftFrozenColumnCount="0" RightFrozenColumnCount="8" GraphColumnCount="9"
            InitialFilterQuery="[New Process]:=&quot;Idle (0)&quot;"><Columns>
      <Column Guid="b065487c-5e32-4f1f-a2cd-581e086ce29e" Name="New Process" IsVisible="true"/>
      <Column Guid="944ed37a-5774-421e-b2d5-84f17a4b3a05" Name="New Thread Id" IsVisible="true"/>
      <Column Guid="d227f58f-ec9b-4a52-8fe5-e082771c55c6" Name="Count" AggregationMode="Count" IsVisible="true"/>
      <Column Guid="906ea81e-ab68-4dfd-9b9f-3adafab60f83" Name="Ready" AggregationMode="Max" CellFormat="uN" IsVisible="true"/>
      <Column Guid="e93dcc3d-0000-0000-0000-000000000000" Name="Ideal Cpu" AggregationMode="Max" IsVisible="true"/>
      <Column Guid="e008ed7a-15b0-40ab-854b-b5f6392f298b" Name="CPU Usage (in view)" AggregationMode="Sum"
              SortOrder="Ascending" CellFormat="mN" IsVisible="true"/>
    </Columns></Preset>
  </Graph>
</Graphs></View></Views></Content></WpaProfileContainer>
END
}

recorder_profile() {
    cat <<'END'
<WindowsPerformanceRecorder Version="1"><Profiles>
  <SystemCollector Id="C"><BufferSize Value="1024"/><Buffers Value="20"/></SystemCollector>
  <SystemProvider Id="Base"><Keywords><Keyword Value="SampledProfile"/><Keyword Value="HardFaults"/><Keyword Value="CSwitch"/></Keywords>
    <Stacks><Stack Value="SampledProfile"/></Stacks></SystemProvider>
  <SystemProvider Id="Less" Base="Base"><Keywords Operation="Remove"><Keyword Value="CSwitch"/></Keywords></SystemProvider>
  <SystemProvider Id="More" Base="Less"><Keywords Operation="Add"><Keyword Value="PmcProfile"/><Keyword Value="Registry"/></Keywords></SystemProvider>
  <SystemProvider Id="Other" Base="Base"><Keywords><Keyword Value="SampledProfile"/></Keywords><Stacks/></SystemProvider>
  <HardwareCounter Id="H"><SampledCounters><SampledCounter Value="Timer" Interval="4999"/>
    <SampledCounter Value="TotalCycles" Interval="1000003"/><SampledCounter Value="LbrInserts"/></SampledCounters></HardwareCounter>
  <Profile Id="A.Verbose.File" Name="A" DetailLevel="Verbose" LoggingMode="File"><Collectors><SystemCollectorId Value="C">
    <SystemProviderId Value="More"/><HardwareCounterId Value="H"/></SystemCollectorId></Collectors></Profile>
  <Profile Id="A.Verbose.Memory" Name="A" DetailLevel="Verbose" LoggingMode="Memory" Base="A.Verbose.File"/>
  <Profile Id="B.Light.File" Name="B" DetailLevel="Light" LoggingMode="File" Base="A.Verbose.File"><Collectors>
    <SystemCollectorId Value="C"><SystemProviderId Value="Other"/></SystemCollectorId></Collectors></Profile>
</Profiles></WindowsPerformanceRecorder>
END
}

@test "a preset gives wpaexporter's file name, headers and grouping" {
    windows_trace switches
    precise_profile >p.wpaProfile
    run -0 truecycle export --profile p.wpaProfile --output-dir new/tables --prefix run1-
    [[ $output == *'we lack the columns Ideal Cpu'* ]]
    csv_holds '. == [["New Process", "Count", "Ready (µs)", "CPU Usage (in view) (ms)"], ["app.exe (40)", "20", "2000.000", "780.000000"]]' \
        <"new/tables/run1-$PRECISE"
    truecycle export --profile p.wpaProfile --expand --range 0s 100ms -o - |
        csv_holds '.[1:] | map([.[1], .[2], .[4]]) == [["42", "1", "18.000000"], ["41", "1", "60.000000"]]'
    record true
    run -0 truecycle export --profile p.wpaProfile
    [[ $output == *'CPU Usage (Precise) is empty'*'--waits'* ]]
}

@test "XML is read as people save it" {
    windows_trace switches
    precise_profile >clean.xml
    truecycle export --profile clean.xml -o clean.csv
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' clean.xml; } >bom-crlf.xml
    sed 1d clean.xml >undeclared.xml
    sed 's/utf-8/utf-16/' clean.xml | iconv -t UTF-16 >wide.xml
    iconv -t UTF-16 clean.xml >wide-declared-narrow.xml
    sed 's/utf-8/utf-16/' clean.xml >narrow-declared-wide.xml
    for file in bom-crlf undeclared wide wide-declared-narrow narrow-declared-wide; do
        truecycle export --profile $file.xml -o - | cmp - clean.csv
    done
    sed -i '$d' narrow-declared-wide.xml
    run -1 truecycle export --profile narrow-declared-wide.xml
    [[ $output == *'is not well-formed XML: line '* ]]
    echo '<!-- labelled UTF-16 -- -->' >>clean.xml
    run -1 truecycle export --profile clean.xml
}

@test "broken XML gives the line, and entities are not followed" {
    precise_profile | sed '8s|/>|>|' >broken.xml
    run -1 truecycle export --profile broken.xml
    [[ $output == *'broken.xml is not well-formed XML: line 14'* && ${#lines[@]} == 1 ]]
    precise_profile | sed 's/:=&quot;Idle/=\&quot;Idle/' >filter.xml
    run -1 truecycle export --profile filter.xml
    [[ $output == *'filter.xml, line 6: in the filter, at character 14'* ]]
    mkfifo never-written
    precise_profile | sed '1a<!DOCTYPE x [<!ENTITY e SYSTEM "never-written">]>' | sed 's/<Views>/&\&e;/' >entity.xml
    run -1 timeout 10 truecycle export --profile entity.xml
    [[ $output == *'declares entities'* ]]
    recorder_profile >p.wprp
    run -1 truecycle export --profile p.wprp
    [[ $output == *'expected <WpaProfileContainer>'* ]]
}

@test "an exporter configuration gives each trace and range its files" {
    windows_trace switches
    mkdir lab
    mv trace.etl lab/run.etl
    precise_profile >lab/p.wpaProfile
    printf '%s\n' '{"TraceNames": [{"Key": "t", "Value": "run.etl"}], "Profiles": [{"Name": ".\\p.wpaProfile",
        "Traces": [{"Name": "t", "TimeRange": {"Start": "0.1s", "End": "300000000"}}, {"Name": "t"}]}]}' | iconv -t UTF-16 >lab/config.json
    truecycle export --config lab/config.json
    csv_holds '.[1][3] == "156.000000"' <"$PRECISE"
    csv_holds '.[1][3] == "780.000000"' <"${PRECISE%.csv}_2.csv"
    echo '{"Profiles": [{"Name": "p", "Traces": [{"Name": "t"}]}]}' >config.json
    run -1 truecycle export --config config.json
    [[ $output == *"asks for the trace 't'"* ]]
}

@test "published presets export a Windows trace and one of ours" {
    windows_sample net.4.5.2.x64
    run -0 truecycle export --profile "$WPA/uiforetw-ExportCPUUsageSampled.wpaProfile" --profile "$WPA/mso-CPU.wpaProfile" \
        --profile "$WPA/uiforetw-CPUUsageByCommandLine.wpaProfile"
    [[ $output == *"'Delays By Process, Type' is left out"* ]]
    csv_holds '.[0] == ["Process", "Thread ID", "Stack"] and all(.[1:][]; .[0] != "Idle (0)" and (.[2] | test("^(\\[Root\\]/|n/a$)")))
        and length > 6000' <'CPU_Usage_(Sampled)_Randomascii_Export.csv'
    csv_holds '.[0] == ["Process Name", "Count", "Weight (ms)", "% Weight"] and .[1][:2] == ["Idle", "73208"]' \
        <'CPU_Usage_(Sampled)_Samples_by_Process.csv'
    csv_holds 'index([["Test.x64.exe (3676)", "Test.x64.exe"]])' <Processes_ProcessCommandLines.csv

    compile busy.c busy
    record --waits --backend sim:healthy ./busy 0.3
    truecycle export --profile "$WPA/uiforetw-CPUSummaryByProcess.wpaProfile" -o - |
        csv_holds '.[0] == ["New Process", "Count", "CPU Usage (in view) (ms)"] and (.[-1][2] | tonumber) > 0
            and (.[1] | (.[0] | test("^busy \\([0-9]+\\)$")) and (.[2] | tonumber | near(300; 30)))'
    truecycle export --profile "$WPA/mso-CPUCounters.wpaProfile" --profile "$WPA/mso-CPU.wpaProfile" --expand
    csv_holds '[.[1:][][0]] | unique == ["cycles", "instructions", "ref-cycles"]' <Counter_samples_PMC.csv
    csv_holds '.[1] | .[:3] == ["busy", "busy", "main"] and (.[3] | contains("/busy!main/"))' <'CPU_Usage_(Sampled)_Samples_by_Process.csv'
}

@test "a WPR profile maps onto a recording, with all that it inherits" {
    recorder_profile >p.wprp
    run -0 --separate-stderr truecycle record --dry-run --profile 'p.wprp!a' -- make 'a b'
    [[ $output == "truecycle record -F 2000 -e cycles:period=1000003:nostack --faults -- make 'a b'" ]]
    # shellcheck disable=SC2154
    [[ $stderr == *'no meaning on Linux: Registry'* && $stderr == *'LbrInserts is left out'* ]]
    [[ $(truecycle record --dry-run --profile 'p.wprp!A.Verbose.Memory' -F 99) == *'-F 99 '*' --keep 24h --max-size 20M '* ]]
    [[ $(truecycle record --dry-run --profile 'p.wprp!B.Light') == 'truecycle record --no-stacks' ]]
    [[ ! -e trace.etl ]]

    compile busy.c busy
    record --backend sim:healthy --profile 'p.wprp!A.Verbose.Memory' ./busy 0.2
    report_holds '[.sources[] | [.name, .period]] == [["timer", 500000], ["cycles", 1000003]] and .metrics.minor_faults.value > 0'
}

@test "a WPR profile that is not named, not there or circular is refused" {
    recorder_profile >p.wprp
    run -2 truecycle record --profile p.wprp true
    [[ $output == *'several profiles'*A.Verbose.File*B.Light.File* ]]
    run -2 truecycle record --profile 'p.wprp!C' true
    sed -i 's/Id="Base"/Id="Base" Base="More"/' p.wprp
    run -2 truecycle record --profile 'p.wprp!A' true
    [[ $output == *'p.wprp, line 6: the Base of '*circle* ]]
}

@test "published WPR profiles" {
    need_samples
    [[ $(truecycle record --dry-run --profile "$WPA/hobl-general_cpi_collector.wprp") == 'truecycle record --waits --faults' ]]
    [[ $(truecycle record --dry-run --profile "$WPA/mso-CPU.wprp!CPU-Lean") == 'truecycle record --no-stacks' ]]
    [[ $(truecycle record --dry-run --profile "$WPA/mso-CPU.wprp!CPU-DispatchEx") == 'truecycle record --waits' ]]
    [[ $(truecycle record --dry-run --profile "$WPA/mso-CPUCounters.wprp!Misses") == \
        'truecycle record -e cache-misses:period=4096:stack,branch-misses:period=4096:stack' ]]
}

@test "a published WPR profile with raw x86 events" {
    need_samples
    need_x86
    [[ $(truecycle record --dry-run --backend sim:healthy --profile "$WPA/xdp-xdptrace.wprp!CpuHardwareSample") == *,r10f4:period=10000:stack,* ]]
}

@test "a preset with a bad filter is left out alone, and a lacking key still groups" {
    windows_trace switches
    precise_profile >good.xml
    precise_profile | sed 's/\[New Process\]:=/[New Thread Id]:~=/' >bad.xml
    run -1 truecycle export --profile bad.xml --profile good.xml
    [[ $output == *'is left out'* && -s $PRECISE ]]
    precise_profile | sed 's/Guid="b065487c[^"]*" Name="New Process"/Name="Ideal Cpu"/' >keyless.xml
    run -0 truecycle export --profile keyless.xml -o merged.csv
    [[ $output == *'groups are merged'* && $(wc -l <merged.csv) == 2 ]]
    run -2 truecycle export trace.etl --config any.json
}
