"""Small files in each format, written for these tests."""


def signal(frames, rate=10, start=0.0):
    rows = [f"{start + k / rate:.3f},{k % 7}.5" for k in range(frames)]
    return "\n".join(["time,x", *rows]) + "\n"


def steps(recording):
    return [tuple(segment) for segment in recording.labels if segment.label != "background"]


def spans(labelling):
    return [tuple(interval[:3]) for interval in labelling.intervals]


NATIVE = "start,end,label\n0.5,1.5,reach\n1.5,2.2,grasp\n"
FRAMES = "start_frame,end_frame,label\n5,15,reach\n15,22,grasp\n"
RESULT = """start,end,start_frame,end_frame,label,confidence
0,0.5,0,5,background,1
0.5,1.5,5,15,reach,0.9
1.5,2.2,15,22,grasp,0.8
"""
AUDACITY = "0.500000\t1.500000\treach\n\\\t100.0\t900.0\n1.500000\t2.200000\tgrasp\n"
BORIS = """Observation id\tTime offset (s)\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)
take\t0\tleft\treach\tSTATE\t0.500\t1.500
take\t0\tright\twait\tSTATE\t0.700\t2.000
take\t0\tleft\tcough\tPOINT\t1.000\t1.000
take\t0\tleft\tgrasp\tSTATE\t1.500\t2.200
"""
EVENTS = """Observation id,take
,
Time offset (s),0
,
Time,Media file path,Total length,FPS,Subject,Behavior,Comment,Status
0.500,take.mp4,3.0,25,left,reach,,START
1.500,take.mp4,3.0,25,left,reach,,STOP
1.500,take.mp4,3.0,25,left,grasp,,START
2.200,take.mp4,3.0,25,left,grasp,,STOP
"""
STUDIO = """[{"id": 1, "data": {"csv": "/data/upload/3/0a1b2c3d-take.csv"}, "annotations": [
{"result": [
{"from_name": "steps", "value": {"start": 0.5, "end": 1.5, "timeserieslabels": ["reach"]}},
{"from_name": "steps", "value": {"start": 1.5, "end": 2.2, "timeserieslabels": ["grasp"]}}]}]}]
"""
ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0" VERSION="3.0">
<HEADER TIME_UNITS="milliseconds"><MEDIA_DESCRIPTOR MEDIA_URL="take.mp4" TIME_ORIGIN="0"/></HEADER>
<TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t0" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/>
<TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="2200"/>
<TIME_SLOT TIME_SLOT_ID="open"/>
</TIME_ORDER>
<TIER TIER_ID="parts">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="p1" ANNOTATION_REF="h1">
<ANNOTATION_VALUE>out</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="p2" ANNOTATION_REF="h1" PREVIOUS_ANNOTATION="p1">
<ANNOTATION_VALUE>down</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="steps">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="s1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>reach</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="s2" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>grasp</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="hand">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="h1" ANNOTATION_REF="s1">
<ANNOTATION_VALUE>left</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
</TIER>
<TIER TIER_ID="talk">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="w1" TIME_SLOT_REF1="t0" TIME_SLOT_REF2="open">
<ANNOTATION_VALUE>now</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="w2" TIME_SLOT_REF1="open" TIME_SLOT_REF2="t1">
<ANNOTATION_VALUE>go</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
</TIER>
</ANNOTATION_DOCUMENT>
"""
PER_FRAME = "background\n" * 5 + "reach\n" * 10 + "grasp\n" * 7 + "background\n" * 8

# Each of these labels `signal(30)` with reach on frames 5 to 15 and grasp on 15 to 22.
LABEL_FILES = {
    "native": ("take.labels.csv", NATIVE, {}),
    "frames": ("take.labels.csv", FRAMES, {}),
    "result": ("take.labels.csv", RESULT, {}),
    "audacity": ("take.txt", AUDACITY, {}),
    "boris": ("take.tsv", BORIS, {"subject": "left"}),
    "events": ("take_labels.csv", EVENTS, {}),
    "studio": ("take.json", STUDIO, {}),
    "elan": ("take.eaf", ELAN, {"tier": "steps"}),
    "per frame": ("take.txt", PER_FRAME, {}),
}

DEEPLABCUT = """scorer,net,net,net,net,net,net
individuals,m1,m1,m1,m2,m2,m2
bodyparts,nose,nose,nose,nose,nose,nose
coords,x,y,likelihood,x,y,likelihood
0,1.5,2.5,0.9,,,
1,1.6,2.4,0.8,7.0,8.0,0.5
"""
MOTIVE = """Format Version,1.23,Take Name,t,Capture Frame Rate,120.0,Export Frame Rate,120.0

,Type,Rigid Body,Rigid Body,Rigid Body,Marker,Rigid Body Marker
,Name,tool,tool,tool,tool:Marker1,tool:Marker1
,ID,A1,A1,A1,B1,B1
,,Rotation,Position,Mean Marker Error,Position,Position
Frame,Time (Seconds),W,X,,X,X
240,2.000000,1,0.5,0.001,0.4,0.41
241,2.008333,1,0.6,0.001,,0.51
244,2.033333,1,0.7,0.001,0.6,0.61
"""
VICON = """Devices
200
,,Plate - Force,,
Frame,Sub Frame,Fx,Fy
,,N,N
1,0,1,2
1,1,3,4
2,0,5,6
2,1,7,8

Trajectories
100
,,Worker:wrist,,,Worker:head,,,
Frame,Sub Frame,X,Y,Z,X,Y,Z
,,mm,mm,mm,mm,mm,mm
1,0,1.5,2.5,3.5,,,
2,0,1.6,2.6,3.6,9,8,7

"""
