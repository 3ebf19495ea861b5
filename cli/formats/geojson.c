/* Finds the features of a GeoJSON file, and their properties. */
#include "formats/geojson.h"

#include <inttypes.h>
#include <strings.h>

#include "arena.h"
#include "error.h"
#include "formats/json_reader.h"
#include "formats/table_writer.h"
#include "formats/text.h"
#include "report.h"

bool geojson_matches(const input_file *file)
{
    return json_first_character(file) == '{' ||
           text_is_one_of(text_of(file->extension),
                          (const char *const[]){".geojson", ".json", NULL});
}

const char *geojson_type(const json_t *object)
{
    const char *type = json_string_value(json_object_get(object, "type"));
    return type ? type : "";
}

bool geojson_is(const json_t *object, const char *type)
{
    return strcasecmp(geojson_type(object), type) == 0;
}

bool geojson_is_geometry(const json_t *object)
{
    static const char *const types[] = {
        "point",   "multipoint",   "linestring",         "multilinestring",
        "polygon", "multipolygon", "geometrycollection", NULL};
    return text_is_one_of(text_of(geojson_type(object)), types);
}

/* ---- Reference systems ---- */

/* "EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84" and so on. 4979 and CRS84h add a height. */
static bool names_wgs84(const char *name)
{
    const char *code = name + strlen(name);
    while (code > name && code[-1] != ':' && code[-1] != '/') code--;
    return text_is_one_of(text_of(code), (const char *const[]){"crs84", "crs84h", "84", "wgs84",
                                                               "4326", "4979", NULL});
}

bool geojson_check_crs(const geojson_file *file, const json_t *object)
{
    const json_t *crs = json_object_get(object, "crs");
    if (!crs || json_is_null(crs)) return true;
    const json_t *properties = json_object_get(crs, "properties");
    const json_t *code = json_object_get(properties, "code");
    const char *name = json_string_value(properties ? json_object_get(properties, "name") : crs);
    if (json_is_integer(code)) name = cli_format("EPSG:%lld", (long long)json_integer_value(code));
    if (name && names_wgs84(name)) return true;
    return cli_fail("%s: the coordinate reference system (crs) is %s, not WGS84 longitude and "
                    "latitude; " GEOJSON_REPROJECT,
                    file->name, name ? text_excerpt(text_of(name)) : "a custom one");
}

/* ---- Features ---- */

static void release_json(void *json)
{
    json_decref(json);
}

static bool append_feature(geojson_file *file, json_t *object)
{
    if (!*geojson_type(object))
        return cli_fail("%s: it is not a GeoJSON object with a \"type\"; convert the file with "
                        "`ogr2ogr out.geojson FILE`",
                        geojson_place(file, (int64_t)json_array_size(file->features)));
    const bool is_feature = geojson_is(object, "Feature");
    if (!is_feature && !geojson_is_geometry(object))
        return cli_fail("%s: its \"type\" is \"%s\"; use Feature, Polygon or MultiPolygon",
                        geojson_place(file, (int64_t)json_array_size(file->features)),
                        text_excerpt(text_of(geojson_type(object))));
    json_t *feature = is_feature ? json_incref(object) : json_pack("{sO}", "geometry", object);
    if (json_array_append_new(file->features, feature) != 0)
        return cli_fail("%s: no memory for its features", file->name);
    return geojson_check_crs(file, object);
}

static bool append_features(geojson_file *file, json_t *text)
{
    if (geojson_is(text, "Topology"))
        return cli_fail("%s: this is TopoJSON; convert it with `ogr2ogr out.geojson FILE`",
                        file->name);
    const bool is_collection = geojson_is(text, "FeatureCollection");
    if (!is_collection && !json_is_array(text)) return append_feature(file, text);

    const json_t *list = is_collection ? json_object_get(text, "features") : text;
    if (!json_is_array(list))
        return cli_fail("%s: the FeatureCollection has no list of \"features\"", file->name);
    if (!geojson_check_crs(file, text)) return false;
    for (size_t k = 0; k < json_array_size(list); k++)
        if (!append_feature(file, json_array_get(list, k))) return false;
    return true;
}

bool geojson_read(const input_file *file, geojson_file *out)
{
    if (json_first_character(file) != '{' && json_first_character(file) != '[')
        return cli_fail("%s: the file is not JSON; give GeoJSON, which `ogr2ogr out.geojson FILE` "
                        "makes of a shapefile, a GeoPackage or KML",
                        file->name);
    const json_t *texts = json_read_texts(file, 0, "export it as GeoJSON again");
    if (!texts) return false;
    *out = (geojson_file){file->name, json_array_get(texts, 0), json_array()};
    if (!cli_defer(release_json, out->features)) return false;
    for (size_t k = 0; k < json_array_size(texts); k++)
        if (!append_features(out, json_array_get(texts, k))) return false;
    return true;
}

/* ---- Properties ---- */

static json_t *properties_of(const geojson_file *file, int64_t feature)
{
    return json_object_get(json_array_get(file->features, (size_t)feature), "properties");
}

/* The key as the object spells it, or NULL. */
static const char *key_in_any_case(json_t *object, const char *wanted)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (strcasecmp(json_object_iter_key(at), wanted) == 0) return json_object_iter_key(at);
    return NULL;
}

const char *geojson_place(const geojson_file *file, int64_t feature)
{
    json_t *properties = properties_of(file, feature);
    const char *key = key_in_any_case(properties, "name");
    const char *name = key ? json_string_value(json_object_get(properties, key)) : NULL;
    return cli_format("%s: feature %" PRId64 " (counting from 0%s)", file->name, feature,
                      name ? cli_format(", \"%s\"", text_excerpt(text_of(name))) : "");
}

/* A copy in the arena. */
static const char *value_text(const json_t *value)
{
    if (!value || json_is_null(value)) return "";
    if (json_is_string(value)) return cli_format("%s", json_string_value(value));
    if (json_is_real(value)) {
        char number[NUMBER_TEXT_SIZE];
        number_to_text(json_real_value(value), PENTAD_FLOAT64, number);
        return cli_format("%s", number);
    }
    const size_t flags = JSON_ENCODE_ANY | JSON_COMPACT, length = json_dumpb(value, NULL, 0, flags);
    char *text = cli_alloc((int64_t)length + 1, 1);
    if (text) json_dumpb(value, text, length, flags);
    return text ? text : "";
}

/* The exact spelling comes first. "id" may also be a feature's own member. */
static const char *find_property(const geojson_file *file, const char *choice)
{
    const int64_t count = (int64_t)json_array_size(file->features);
    const char *similar = NULL;
    for (int64_t k = 0; k < count; k++) {
        if (json_object_get(properties_of(file, k), choice)) return choice;
        if (strcmp(choice, "id") == 0 &&
            json_object_get(json_array_get(file->features, (size_t)k), "id"))
            return choice;
        if (!similar) similar = key_in_any_case(properties_of(file, k), choice);
    }
    return similar;
}

static bool refuse_property(const geojson_file *file, const char *option, const char *choice)
{
    json_t *properties = properties_of(file, 0);
    const char *list = "";
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        list = text_listed(list, json_object_iter_key(at));
    return cli_fail("%s: %s %s: no feature has that property; %s%s", file->name, option, choice,
                    *list ? "choose from " : "leave the option out", list);
}

bool geojson_pick_property(const geojson_file *file, const char *option, const char *choice,
                           const char **name, const char *const **texts)
{
    const char *key = find_property(file, choice);
    if (!key) return refuse_property(file, option, choice);
    const int64_t count = (int64_t)json_array_size(file->features);
    const char **found = (const char **)cli_alloc(count, sizeof *found);
    if (!found) return false;

    int64_t lacking = 0;
    for (int64_t k = 0; k < count; k++) {
        const json_t *value = json_object_get(properties_of(file, k), key);
        if (!value && strcmp(key, "id") == 0)
            value = json_object_get(json_array_get(file->features, (size_t)k), key);
        lacking += !value || json_is_null(value);
        found[k] = value_text(value);
    }
    if (lacking > 0)
        report_note("%s: \"%s\" has no value in %" PRId64 " of %s", file->name, key, lacking,
                    cli_counted(count, "feature"));
    *name = cli_format("%s", key);
    *texts = found;
    return true;
}
