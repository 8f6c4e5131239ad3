#!/usr/bin/env bash
# command_line.sh DRFT: every command and flag, and what a script may read of their output.
set -euo pipefail
drft=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "Line $LINENO failed." >&2' ERR
cd "$scratch"

# exits STATUS COMMAND...
exits() {
    local status=0
    "${@:2}" 2>errors.txt || status=$?
    [[ $status == "$1" ]] && grep -q '^drft: ' errors.txt
}
# has_keys FILE KEY...
has_keys() {
    local key
    for key in "${@:2}"; do grep -q "\"$key\":" "$1" || { echo "$1 lacks $key." >&2 && return 1; }; done
}

mkdir art
printf '\0\0\2\0\0\0\0\0\0\0\0\0\1\0\1\0\30\0abc' >art/stone.tga
printf 'newmtl stone\nmap_Kd stone.tga\n' >art/yard.mtl
printf '%s\n' 'mtllib yard.mtl' 'v -8 0 -8' 'v -8 0 8' 'v 8 0 8' 'v 8 0 -8' 'v 0 2 -8' 'vt 0 0' 'usemtl stone' \
    'f 1/1 2/1 3/1 4/1' 'f 1/1 4/1 5/1' >art/yard.obj

[[ $("$drft" --version) =~ ^drft\ [0-9]+\.[0-9]+\.[0-9]+$ && $("$drft" --help) == *bake* && $("$drft" bake -h) == *MODEL* ]]
for form in man bash zsh fish; do [[ $("$drft" --describe $form) == *navmesh* ]]; done
exits 2 "$drft" bake --no-such-flag art
exits 1 "$drft" info missing.drft

"$drft" bake art/yard.obj --collider mesh --report report.json --depfile yard.d --threads 1
grep -q '^yard.drft:' yard.d
grep -q 'stone.tga' yard.d
has_keys report.json name format bytes triangles stored_triangles stored_vertices meshes instances nodes textures joints \
    clips lights cameras splats outline_triangles collision_triangles hulls regions occluders navigation_polygons \
    light_samples bounds min max origin choices warnings dropped text count
"$drft" bake art -o a.drft --from obj --root art --up +y --keep-units --collider hull:2 --lod 8 --no-levels --no-instances \
    --no-quantise --simplify 0.01 --sdf 2 --max-texture 64 --texture-codec jpeg --normals-directx --decode-dds --direct
"$drft" bake art --output b.drft --collider box --no-lod --no-quantize --texture-codec jpeg-all --blend-as-cutout --via-blender
"$drft" bake art -o world.drft --regions 8 --native-only --navmesh --agent-radius 0.5 --agent-height 2 --agent-step 0.4 \
    --agent-slope 40 --light-volume 4
printf '%s\n' 0 SECTION 2 ENTITIES 0 3DFACE 10 0 20 0 30 0 11 1 21 0 31 0 12 0 22 1 32 0 13 0 23 1 33 0 0 ENDSEC 0 EOF >plan.dxf
"$drft" bake plan.dxf --collider none

limits=(--max-decoded-bytes 100000000 --max-nesting 4 --max-json-depth 16)
for file in yard a b world plan; do "$drft" validate $file.drft "${limits[@]}"; done
[[ $("$drft" info yard.drft) == *triangles* ]]
"$drft" info world.drft --json "${limits[@]}" >info.json
has_keys info.json name generator version unitScale bounds totalBytes frameBytes decodedBytes meshes vertices triangles \
    kitPieces assemblies morphedMeshes instanceGroups instances outlines levels materials textures splats nodes skins clips \
    lights lightSamples colliders substances regions fields navigationPolygons networks graphs decodePrograms entityScenes \
    clipList chunks code count bytes
"$drft" dump b.drft "${limits[@]}" >b.json
"$drft" pack b.json -o packed.drft "${limits[@]}"
"$drft" pack - --output piped.drft <b.json
cmp packed.drft piped.drft
"$drft" export yard.drft -o yard.glb
[[ $(head -c 4 yard.glb) == glTF ]]

"$drft" render yard.drft -o yard.png --size 32x16 --from 0,9,9 --to 0,0,0 --fov 60 --supersample 2 --time 0 --bytes 1000000
[[ $(head -c 4 yard.png | tail -c 3) == PNG ]]
exits 1 "$drft" render yard.drft --output yard.jpg --clip none
exits 1 env -u DISPLAY -u WAYLAND_DISPLAY "$drft" view yard.drft --throttle 100 --walk --from 0,9,9 --to 0,0,0
grep -q 'drft render' errors.txt

# near "NUMBERS" "NUMBERS": the first starts with the second, to a centimetre.
near() {
    awk -v got="$1" -v wanted="$2" 'BEGIN {
        split(got, a); count = split(wanted, b)
        for (i = 1; i <= count; ++i) if (a[i] == "" || (a[i] - b[i]) ^ 2 > 1e-4) exit 1
    }' || { echo "'$1' is not '$2'." >&2 && return 1; }
}
near "$("$drft" cast yard.drft <<<'1 4 2 0 -8 0')" '0.5 1 0 2 0 1 0'
near "$("$drft" cast yard.drft --sphere 1 <<<'1 4 2 0 -8 0')" '0.375 1 1 2 0 1 0'
near "$("$drft" cast world.drft --capsule 1,1 <<<'1 4 2 0 -8 0')" '0.25 1 2 2 0 1 0'
[[ $("$drft" cast yard.drft <<<'1 4 2 0 8 0') == miss ]]
last=$("$drft" walk world.drft --from 0,1,0 --velocity 0,0 --ticks 30 | tail -1)
near "$last" '30 0 0.95 0'
[[ $last == *\ grounded ]]
path=$("$drft" path world.drft --from -5,0,-5 --to 5,0,5 --reach 1)
near "$(head -1 <<<"$path" | cut -d' ' -f1,3)" '-5 -5'
near "$(tail -1 <<<"$path" | cut -d' ' -f1,3)" '5 5'
